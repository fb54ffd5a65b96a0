"use strict";

// A search result's excerpt is fetched, which browsers refuse over file://.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

// Whatever scrolls sideways shows that it does, and can be reached by keyboard.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  for (const formula of document.querySelectorAll("article span.math")) {
    const room = formula.closest("p, li, dd")?.clientWidth;
    if (room && formula.offsetWidth > room) formula.classList.add("grr-long");
  }
  const mark = ({ target: box }) => {
    box.classList.toggle("grr-more", box.scrollWidth - box.clientWidth - box.scrollLeft > 2);
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  };
  const watcher = new ResizeObserver((changes) => changes.forEach(mark));
  const boxes = ".grr-long, div.math > mjx-container, .grr-table, .pst-scrollable-table-container, pre";
  for (const box of document.querySelectorAll(`article :is(${boxes})`)) {
    watcher.observe(box);
    box.addEventListener("scroll", mark);
  }
});
