// The filtered list of alerts, and its filters. The URL's query holds the filters.

import { createElement, getElement } from "./elements.js";
import { requestJson } from "./requests.js";

const filters = getElement("filters");
const rowsById = new Map();

/** A reviewed alert stays in the list until the filters change, so that it can be revisited. */
export const queue = { alerts: [], hasMore: false, onSelect: () => {} };

export function readFiltersFromUrl() {
  const query = new URLSearchParams(location.search);
  if (query.get("driver")) filters.elements.driver.add(new Option(query.get("driver"), query.get("driver")));
  for (const [name, value] of query) {
    if (filters.elements.namedItem(name)) filters.elements.namedItem(name).value = value;
  }
}

/** Replace the list with the first page of the alerts that match the filters. */
export async function loadAlerts() {
  const query = getQuery();
  history.replaceState(null, "", query.size ? `?${query}` : "./");
  getElement("export-events").search = query;
  getElement("workspace").ariaBusy = "true";
  try {
    const page = await requestJson(`api/alerts?${query}`);
    queue.alerts = [];
    rowsById.clear();
    getElement("alerts").replaceChildren();
    appendPage(page);
    getElement("count").textContent = `${page.match_count} of ${page.total_count} alerts, worst first`;
    const emptyState = page.total_count ? "no-matches" : page.drive_count ? "no-alerts" : "no-results";
    showListState(page.match_count ? "workspace" : emptyState);
  } catch (error) {
    queue.alerts = [];
    getElement("failed").firstElementChild.textContent = error.message;
    showListState("failed");
  }
}

export async function loadMoreAlerts() {
  const query = getQuery();
  query.set("after", queue.alerts.at(-1).id);
  appendPage(await requestJson(`api/alerts?${query}`));
}

export function getVerdictText({ verdict, corrected_cause: correctedCause }) {
  if (correctedCause) {
    const option = [...filters.elements.cause.options].find(({ value }) => value === correctedCause);
    return `Confirmed as: ${option?.text ?? correctedCause}`;
  }
  return { confirmed: "Confirmed", rejected: "Rejected" }[verdict] ?? "Unreviewed";
}

export function renderRow(alert) {
  const { verdict, note } = alert.review;
  const remarks = [alert.driver, alert.date, note && "has a note", !alert.is_current && "no longer raised"];
  rowsById.get(alert.id)?.replaceChildren(
    createElement("span", {}, createElement("i", { class: alert.level }), createElement("b", {}, alert.cause_name), ` ${alert.level}, ${alert.duration_s.toFixed(1)} s`),
    createElement("small", {}, remarks.filter(Boolean).join(" · ")),
    verdict && createElement("span", { class: `badge ${verdict}` }, getVerdictText(alert.review)),
  );
}

export function markSelectedRow(alert) {
  document.querySelector("#alerts [aria-current]")?.removeAttribute("aria-current");
  const row = rowsById.get(alert.id);
  if (!row) return;
  row.setAttribute("aria-current", "true");
  const scroller = getElement("scroller"); // scrollIntoView would also scroll the page
  const maxTop = row.offsetTop, minTop = maxTop + row.offsetHeight - scroller.clientHeight;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, minTop), maxTop);
}

export function addDriverName(name) {
  const select = filters.elements.driver;
  if (![...select.options].some(({ value }) => value === name)) select.add(new Option(name, name));
  if (![...getElement("driver-names").options].some(({ value }) => value === name)) {
    getElement("driver-names").append(new Option(name, name));
  }
}

function getQuery() {
  return new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
}

function showListState(id) {
  getElement("workspace").ariaBusy = "false";
  for (const element of document.querySelectorAll("[data-list-state]")) element.hidden = element.id !== id;
}

function appendPage(page) {
  page.drivers.forEach(addDriverName);
  queue.hasMore = page.has_more;
  getElement("more").hidden = !page.has_more;
  for (const alert of page.alerts.filter(({ id }) => !rowsById.has(id))) {
    const row = createElement("button", { tabindex: -1 });
    row.onclick = () => queue.onSelect(alert);
    rowsById.set(alert.id, row);
    queue.alerts.push(alert);
    renderRow(alert);
    getElement("alerts").append(createElement("li", {}, row));
  }
}
