// The form that reassigns a driver's drives.

import { requestJson, showToast } from "./requests.js";

const form = document.getElementById("assignment");
const checkboxes = [...form.querySelectorAll("[name=drive_id]")];

document.getElementById("select-all").onchange = (event) => {
  for (const checkbox of checkboxes) checkbox.checked = event.target.checked;
};

form.onsubmit = async (event) => {
  event.preventDefault();
  const driveIds = new FormData(form).getAll("drive_id");
  if (!driveIds.length) return showToast("Select at least one drive.", true);
  try {
    await requestJson("api/assignments", "POST", { drive_ids: driveIds, driver: form.elements.driver.value });
    location.assign(driveIds.length === checkboxes.length ? "fleet" : location.href);
  } catch (error) {
    showToast(`Not saved. ${error.message}`, true);
  }
};
