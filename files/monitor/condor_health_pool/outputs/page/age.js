"use strict";
// Shows the page's age, and fetches a newer page when one is due.

const byId = (id) => document.getElementById(id);
const written = Number(byId("age").dataset.written);
const interval = Number(byId("age").dataset.interval);
const opened = Date.now() / 1000;

function span(seconds) {
  for (const [unit, length] of [["days", 86400], ["h", 3600], ["min", 60]]) {
    if (seconds >= 2 * length) return `${Math.floor(seconds / length)} ${unit}`;
  }
  return `${Math.max(0, Math.floor(seconds))} s`;
}

function showAge() {
  const now = Date.now() / 1000;
  byId("age").textContent = `${span(now - written)} ago`;
  byId("stale").hidden = now - written <= 3 * interval;
}

async function reloadWhenDue() {
  const now = Date.now() / 1000;
  const inUse = document.querySelector(".node:hover, details[open], #filter:focus");
  // A cursor left on the page only delays the reload, or the page would soon call itself stale.
  const due = inUse
    ? Math.max(written + 2 * interval, opened + interval, opened + 60)
    : Math.max(written + interval, opened + 60);
  if (now < due) return;
  if (location.protocol !== "file:") {
    // Reloading from a server that is down would swap this page for the browser's error.
    const answer = await fetch(location.href, { method: "HEAD", cache: "no-store" }).catch(() => {});
    if (!answer?.ok) return;
  }
  location.reload();
}

showAge();
setInterval(showAge, 1000);
setInterval(reloadWhenDue, 30000);
