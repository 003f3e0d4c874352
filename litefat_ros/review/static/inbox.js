// The selected alert, and the actions and keys that review it.

import { createElement, getElement } from "./elements.js";
import { clearPlayer, seekBy, showClipState, showEvidence, togglePlayback } from "./player.js";
import { addDriverName, getVerdictText, loadAlerts, loadMoreAlerts, markSelectedRow, queue, readFiltersFromUrl, renderRow } from "./queue.js";
import { requestJson, showToast } from "./requests.js";

const HTTP_CONFLICT = 409;
const MAX_UNDO_COUNT = 200;
const noteField = getElement("note"), driverField = getElement("driver"), dialog = getElement("cause-dialog");
const undoStack = JSON.parse(sessionStorage.getItem(location.pathname) ?? "[]");
const noteDrafts = new Map(); // by alert ID: the text that is not saved yet
let selected = null;
let lastAction = Promise.resolve();

/** Run actions in order, so that a key pressed during a request applies to the alert selected after it. */
function enqueueAction(action) {
  lastAction = lastAction.then(action).catch((error) => showToast(error.message, true));
}

async function reloadQueue() {
  await loadAlerts();
  selectAlert(queue.alerts[0] ?? null);
}

async function selectAlert(alert) {
  selected = alert;
  clearPlayer();
  if (!alert) return;
  markSelectedRow(alert);
  renderAlert(alert);
  try {
    const previousReview = alert.review;
    const detail = await requestJson(`api/alerts/${alert.id}`);
    if (selected !== alert) return;
    const { speed, position, driver, review } = detail;
    Object.assign(alert, { speed, position, driver }, alert.review === previousReview && { review });
    renderAlert(alert);
    showEvidence(detail);
  } catch (error) {
    if (selected === alert) showClipState("failed", error.message);
  }
}

function renderAlert(alert) {
  renderRow(alert);
  getElement("undo").disabled = !undoStack.length;
  if (alert !== selected) return;
  getElement("title").replaceChildren(createElement("i", { class: alert.level }), `${alert.cause_name}, ${alert.level}`);
  getElement("verdict").textContent = getVerdictText(alert.review);
  getElement("verdict").className = `badge ${alert.review.verdict}`;
  const facts = [
    alert.date + (alert.is_date_estimated ? " (by the file's time)" : ""),
    `${alert.drive} at ${alert.offset}`,
    `lasted ${alert.duration_s.toFixed(1)} s`,
    alert.speed,
    alert.position && `position ${alert.position}`,
  ];
  getElement("facts").replaceChildren(
    createElement("a", { href: `driver?${new URLSearchParams({ name: alert.driver })}` }, alert.driver),
    ` · ${facts.filter(Boolean).join(" · ")}`,
  );
  getElement("outdated").hidden = alert.is_current;
  noteField.value = noteDrafts.get(alert.id) ?? alert.review.note;
  if (document.activeElement !== driverField) driverField.value = alert.driver;
}

/** Return whether there is an alert in that direction. */
async function moveSelection(step) {
  const index = queue.alerts.indexOf(selected) + step;
  if (index === queue.alerts.length && queue.hasMore) await loadMoreAlerts();
  if (queue.alerts[index]) selectAlert(queue.alerts[index]);
  return index in queue.alerts;
}

function saveUndoStack() {
  sessionStorage.setItem(location.pathname, JSON.stringify(undoStack.slice(-MAX_UNDO_COUNT)));
}

/** The server refuses `changes` if another tab has changed a field from its value in `expected`. */
async function sendEdit(alert, changes, expected) {
  try {
    alert.review = await requestJson(`api/alerts/${alert.id}`, "PATCH", { changes, expected });
  } catch (error) {
    let message = `Not saved. ${error.message}`;
    if (error.status === HTTP_CONFLICT) {
      alert.review = (await requestJson(`api/alerts/${alert.id}`)).review;
      const current = "note" in changes ? `Its note is now "${alert.review.note}"` : `It is now: ${getVerdictText(alert.review)}`;
      message += ` ${current}. Repeat the change to replace that.`;
      renderAlert(alert);
    }
    throw Object.assign(error, { message });
  }
}

async function editReview(alert, changes) {
  const previous = Object.fromEntries(Object.keys(changes).map((name) => [name, alert.review[name]]));
  await sendEdit(alert, changes, previous);
  undoStack.push({ id: alert.id, changes: previous, expected: changes });
  saveUndoStack();
  renderAlert(alert);
}

async function setVerdict(verdict, cause = "") {
  const alert = selected;
  if (!alert) return;
  await editReview(alert, { verdict, corrected_cause: cause === alert.cause ? "" : cause });
  const isLast = verdict && selected === alert && !(await moveSelection(1));
  showToast(`${alert.cause_name}: ${getVerdictText(alert.review)}.${isLast ? " That was the last alert in the list." : ""}`);
}

async function saveNote(alert) {
  const note = noteDrafts.get(alert.id);
  if (note === undefined) return;
  if (note !== alert.review.note) await editReview(alert, { note });
  if (noteDrafts.get(alert.id) === note) noteDrafts.delete(alert.id);
  showToast("Note saved.");
}

async function assignDriver(alert, driver) {
  await requestJson("api/assignments", "POST", { drive_ids: [alert.drive_id], driver });
  const assignedDriver = (await requestJson(`api/alerts/${alert.id}`)).driver;
  addDriverName(assignedDriver);
  for (const other of [alert, ...queue.alerts].filter(({ drive_id }) => drive_id === alert.drive_id)) {
    other.driver = assignedDriver;
    renderAlert(other);
  }
  showToast(`${alert.drive} belongs to ${assignedDriver}.`);
}

async function saveDriver(alert, driver) {
  const previousDriver = alert.driver;
  if (driver === previousDriver) return;
  await assignDriver(alert, driver);
  undoStack.push({ id: alert.id, driver: previousDriver });
  saveUndoStack();
  renderAlert(alert);
}

async function undoEdit() {
  const edit = undoStack.at(-1);
  if (!edit) return showToast("There is nothing to undo in this tab.");
  let alert;
  try {
    alert = queue.alerts.find(({ id }) => id === edit.id) ?? (await requestJson(`api/alerts/${edit.id}`));
    await ("driver" in edit ? assignDriver(alert, edit.driver) : sendEdit(alert, edit.changes, edit.expected));
  } catch (error) {
    if (error.status >= 400 && error.status < 500) undoStack.pop(); // it can never succeed
    throw error;
  } finally {
    saveUndoStack();
  }
  undoStack.pop();
  saveUndoStack();
  if (!queue.alerts.includes(alert)) await loadAlerts(); // the alert may match the filters again
  selectAlert(queue.alerts.find(({ id }) => id === alert.id) ?? alert);
  showToast("Undone.");
}

function openCauseDialog() {
  if (!selected) return;
  dialog.showModal();
  dialog.querySelector(`[value=${selected.review.corrected_cause || selected.cause}]`)?.focus();
}

/** The arrow keys move between the causes, and a letter moves to the next cause that starts with it. */
function moveDialogFocus(event) {
  const buttons = [...dialog.querySelectorAll("button")];
  const index = buttons.indexOf(document.activeElement);
  const following = [...buttons.slice(index + 1), ...buttons.slice(0, index + 1)];
  const target =
    { ArrowDown: following[0], ArrowUp: following.at(-2) }[event.key] ??
    following.find((button) => button.textContent[0].toLowerCase() === event.key);
  if (target) event.preventDefault();
  target?.focus();
}

const buttonActions = {
  confirm: () => setVerdict("confirmed"),
  reject: () => setVerdict("rejected"),
  clear: () => setVerdict(""),
  undo: undoEdit,
  next: () => moveSelection(1),
  previous: () => moveSelection(-1),
  more: loadMoreAlerts,
  retry: reloadQueue,
};
const queuedKeyActions = { c: "confirm", r: "reject", x: "clear", u: "undo", j: "next", k: "previous", arrowdown: "next", arrowup: "previous" };
const immediateKeyActions = {
  e: openCauseDialog,
  n: () => noteField.focus(),
  d: () => driverField.select(),
  " ": togglePlayback,
  arrowleft: () => seekBy(-1),
  arrowright: () => seekBy(1),
};

function handleKey(event) {
  if (dialog.open) return moveDialogFocus(event);
  const key = event.key.toLowerCase(), target = event.target;
  if (target.matches("input, textarea, select")) {
    const isSubmit = key === "enter" && !event.shiftKey && !event.isComposing && !target.matches("select");
    if (key !== "escape" && !isSubmit) return;
    event.preventDefault();
    return target.blur();
  }
  const isNative = key === " " ? target.matches("button, summary, video") : key.startsWith("arrow") && target.matches("video");
  if (event.ctrlKey || event.metaKey || event.altKey || isNative) return;
  const name = queuedKeyActions[key];
  if (name || immediateKeyActions[key]) event.preventDefault();
  const isNavigation = name === "next" || name === "previous";
  if (name && (isNavigation || !event.repeat)) enqueueAction(buttonActions[name]); // a held key gives one verdict
  immediateKeyActions[key]?.();
}

for (const [id, action] of Object.entries(buttonActions)) getElement(id).onclick = () => enqueueAction(action);
getElement("correct").onclick = openCauseDialog;
dialog.onsubmit = ({ submitter: { value } }) => {
  if (value) enqueueAction(() => setVerdict("confirmed", value));
};
noteField.oninput = () => noteDrafts.set(selected.id, noteField.value);
noteField.onblur = () => enqueueAction(saveNote.bind(null, selected));
driverField.onblur = () => enqueueAction(saveDriver.bind(null, selected, driverField.value));
queue.onSelect = (alert) => enqueueAction(() => void selectAlert(alert));
document.onkeydown = handleKey;
// After a click, Space plays the clip instead of repeating the button's action.
document.onclick = (event) => event.detail && event.target.closest("button")?.blur();
window.onbeforeunload = (event) => {
  if (noteDrafts.size) event.preventDefault();
};

const filters = getElement("filters");
let isPointerInput = false;
filters.onpointerdown = () => (isPointerInput = true);
filters.onkeydown = () => (isPointerInput = false);
filters.onchange = ({ target }) => {
  if (isPointerInput && target.matches("select")) target.blur(); // the next key is a shortcut, not a choice
  enqueueAction(reloadQueue);
};
filters.onreset = () => setTimeout(enqueueAction, 0, reloadQueue); // the fields are reset after the event
readFiltersFromUrl();
enqueueAction(reloadQueue);
