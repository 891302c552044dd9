// Formats numbers, times, names and commands.

const count = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const fixed = (digits) => (value) => value.toFixed(digits);
const percent = (share) => `${Number((100 * share).toPrecision(share < 0.995 ? 2 : 3))}%`;
const sentences = (...parts) => parts.filter(Boolean).join(" ");
const isKnown = (value) => value != null && !Number.isNaN(value);

function number(value, digits = 4) {
  const size = Math.abs(value);
  if (size >= 1e9 || (size && size < 1e-4)) return value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  return size >= 1000 ? count(Math.round(value)) : String(Number(value.toPrecision(digits)));
}

const pValue = (p) => number(p, 2);

const [MINUTE, HOUR, DAY] = [60e3, 3600e3, 86400e3];

// Times are milliseconds on the wall clock. A log that counts from zero has days and times of day, but no dates.
function timeParts(time, dated) {
  const [date, clock] = new Date(time).toISOString().slice(0, -1).split("T");
  return [dated ? date : `day ${Math.floor(time / DAY) + 1}`, clock.replace(/(:00)?\.000$/, "")];
}

// Shortens names to about `most` characters, and keeps the parts that tell them apart.
function shortNames(names, most) {
  const whole = [...new Set(names)];
  const short = new Map();
  const shorten = (group, trim) => {
    const cut = (trim ? withoutSharedEnds(group, most) : group).map((name) => cutMiddle(name, most));
    for (const [text, same] of Map.groupBy(group, (_, k) => cut[k])) {
      if (same.length > 1 && same.length < group.length) shorten(same, true);
      else for (const name of same) short.set(name, text);
    }
  };
  shorten(whole, whole.length > 1 && whole.some((name) => name.length > most));
  for (const same of Map.groupBy(whole, (name) => short.get(name)).values()) {
    if (same.length > 1) same.forEach((name, k) => short.set(name, `${short.get(name)} #${k + 1}`));
  }
  return names.map((name) => short.get(name));
}

function cutMiddle(name, most) {
  const half = Math.floor(most / 2);
  return name.length > most ? `${name.slice(0, half)}…${name.slice(half + 1 - most)}` : name;
}

// Drops the words that all names end with and, if they are still too long, those that they all start with.
function withoutSharedEnds(names, most) {
  const words = names.map((name) => name.match(/[\p{L}\p{N}]{1,16}|./gsu) ?? []);
  const shared = (end) => words.every((each) => each.length > 1 && each.at(end) === words[0].at(end));
  const marks = ["", ""];
  for (const [end, drop] of [[-1, "pop"], [0, "shift"]]) {
    if (words.every((each) => each.join("").length <= most)) break;
    while (shared(end)) {
      for (const each of words) each[drop]();
      marks[-end] = "…";
    }
  }
  return words.map((each) => marks[0] + each.join("") + marks[1]);
}

// Quotes a word for a POSIX shell, so that no id or label is run as code.
const quoted = (word) => (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
