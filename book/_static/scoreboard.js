// The scoreboard's filters. Without scripts they stay hidden, and every table can be unfolded.
document.addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form.filters");
  if (!form) return;
  const board = document.querySelector(".every-number");

  function filter() {
    const wanted = [...new FormData(form)].filter(([, value]) => value);
    const rows = [...board.querySelectorAll("tbody tr")];
    for (const row of rows) row.hidden = !wanted.every(([name, value]) => row.dataset[name] === value);
    for (const part of board.querySelectorAll(".paper, details")) {
      part.hidden = !part.querySelector("tbody tr:not([hidden])");
      part.open = wanted.length > 0;
    }
    form.count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} numbers`;
  }

  function openLinkedTable() {
    const table = board.querySelector(":target");
    if (table?.hidden) {
      form.reset();
      filter();
    }
    if (table) table.open = true;
    table?.scrollIntoView();
  }

  form.hidden = false;
  form.addEventListener("change", filter);
  addEventListener("hashchange", openLinkedTable);
  addEventListener("load", openLinkedTable);
  filter();
});
