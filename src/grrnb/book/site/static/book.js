"use strict";

// A search result's excerpt is fetched, which browsers refuse over file://.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

// Whatever scrolls sideways can be reached by keyboard, and nothing else adds a stop.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  for (const formula of document.querySelectorAll("article span.math")) {
    const room = formula.parentElement.closest("p, li, dd")?.clientWidth;
    if (room && formula.offsetWidth > room) formula.classList.add("grr-long");
  }
  const watcher = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
    }
  });
  for (const box of document.querySelectorAll("article :is(.math, div.math > mjx-container, .grr-table, pre)")) {
    watcher.observe(box);
  }
});
