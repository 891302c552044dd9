// Colours, symbols, and the scales and ticks of axes.

// Groups get Okabe and Ito's colours, which stay apart in all common colour blindness. Symbols tell them apart as well.
const THEMES = {
  light: {
    paper: "#ffffff", ink: "#1c2430", soft: "#566172", grid: "#e9edf2", grey: "#98a2b0", alarm: "#c84b00", ramp: [0, 0.92],
    groups: ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333", "#b5a81c"],
  },
  dark: {
    paper: "#1a202a", ink: "#e4e9f0", soft: "#a3aebd", grid: "#2a323f", grey: "#6f7b8c", alarm: "#ff8a47", ramp: [0.25, 1],
    groups: ["#3f9fe0", "#e69f00", "#2fbf91", "#d98fb8", "#a5d8f7", "#f0702a", "#d5d9df", "#e0d548"],
  },
};

// Each symbol is a path that starts at its centre.
const SYMBOLS = [
  (r) => `m${-r},0a${r},${r} 0 1 1 ${2 * r},0a${r},${r} 0 1 1 ${-2 * r},0`,
  polygon([[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]]),
  polygon([[0, -1.3], [1.2, 0], [0, 1.3], [-1.2, 0]]),
  polygon([[0, -1.3], [1.2, 0.9], [-1.2, 0.9]]),
  polygon([[-0.4, -1.2], [0.4, -1.2], [0.4, -0.4], [1.2, -0.4], [1.2, 0.4], [0.4, 0.4], [0.4, 1.2], [-0.4, 1.2], [-0.4, 0.4], [-1.2, 0.4], [-1.2, -0.4], [-0.4, -0.4]]),
  polygon([[0, 1.3], [-1.2, -0.9], [1.2, -0.9]]),
  polygon([[-1.1, -1.1], [1.1, -1.1], [0.3, 0], [1.1, 1.1], [-1.1, 1.1], [-0.3, 0]]),
];
const DISTINCT_STYLES = SYMBOLS.length * THEMES.light.groups.length;

function polygon(corners) {
  const steps = corners.map((corner, k) => corner.map((value, axis) => value - (corners[k - 1]?.[axis] ?? 0)));
  return (r) => `m${steps.map((step) => step.map((value) => (value * r).toFixed(1))).join(" ")}z`;
}

function groupStyle(theme, group) {
  if (group < 0) return { color: theme.grey, hollow: true };
  return { color: theme.groups[group % theme.groups.length], symbol: group % SYMBOLS.length };
}

const VIRIDIS = [[68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140], [40, 174, 128], [94, 201, 98], [173, 220, 48], [253, 231, 37]];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const hex = (channels) => `#${channels.map((value) => value.toString(16).padStart(2, "0")).join("")}`;

function viridis(share) {
  const place = clamp(share, 0, 1) * (VIRIDIS.length - 1);
  const low = Math.min(Math.floor(place), VIRIDIS.length - 2);
  return VIRIDIS[low].map((value, k) => Math.round(value + (place - low) * (VIRIDIS[low + 1][k] - value)));
}

const sortedValues = (values) => Float64Array.from(values).filter(isKnown).sort();
const quantile = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))];

function extent(values, margin = 0) {
  const sorted = sortedValues(values);
  const [low, high] = [sorted[0] ?? 0, sorted.at(-1) ?? 1];
  const pad = high > low ? margin * (high - low) : Math.abs(low) / 10 || 1;
  return [low - pad, high + pad];
}

// Maps a domain to pixels. `root` takes square roots, so that one peak does not flatten everything else.
function scale([low, high], [from, to], root) {
  const bend = root ? (value) => Math.sqrt(Math.max(value, 0)) : (value) => value;
  const map = (value) => from + ((bend(value) - bend(low)) / (bend(high) - bend(low))) * (to - from);
  const invert = (pixel) => low + ((pixel - from) / (to - from)) * (high - low);
  return Object.assign(map, { invert, domain: [low, high] });
}

function multiples(step, [low, high]) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step + 0);
}

// A tick is a value and its text.
function numberTicks(domain, most, { root, whole } = {}) {
  const least = (domain[1] - domain[0]) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = Math.max(power * [1, 2, 5, 10].find((factor) => power * factor >= least), whole ? 1 : 0);
  const low = root ? [step / 20, step / 5, step / 2] : [];
  const values = [...multiples(step, domain), ...low].sort((a, b) => a - b);
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
  return values.map((value) => [value, step >= 5e3 && step < 1e14 ? compact.format(value) : number(value, 6)]);
}

const TIME_STEPS = [1, 10, 100, 1e3, 5e3, 15e3, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY];

// A tick within a day has the day as a second line, where that changes.
function timeTicks(domain, most, dated) {
  const least = (domain[1] - domain[0]) / most;
  const step = TIME_STEPS.find((each) => each >= least);
  if (!step) {
    const months = [1, 2, 3, 6].find((each) => each * 30 * DAY >= least) ?? 12 * Math.ceil(least / (365 * DAY));
    const span = domain.map((time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth());
    const starts = multiples(months, span).map((month) => new Date(0).setUTCFullYear(0, month));
    return starts.map((time) => [time, timeParts(time, dated)[0].slice(0, dated ? (months < 12 ? 7 : 4) : undefined)]);
  }
  return multiples(step, domain).map((time, k) => {
    const [date, clock] = timeParts(time, dated);
    return step >= DAY ? [time, date] : [time, clock, !k || time % DAY < step ? date : undefined];
  });
}
