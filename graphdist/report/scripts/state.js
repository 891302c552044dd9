// The reader's choices. They are kept in the address, so they survive a reload and can be bookmarked.

const state = {};
const watchers = [];

// Calls `update` at the start, and whenever one of these choices changes.
const watch = (keys, update) => watchers.push({ keys, update });

function choose(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  const chosen = Object.entries(state).filter(([, value]) => value !== undefined);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  for (const { keys, update } of watchers) if (keys.some((key) => changed.includes(key))) update();
}

function restoreChoices() {
  for (const key of Object.keys(state)) delete state[key];
  Object.assign(state, { measure: summary.best_measure }, Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  for (const { update } of watchers) update();
}

const selectedGraph = () => graphsById.get(state.graph);
