for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (a, b) =>
      a.matches(".none") - b.matches(".none") ||
      sign * (a.dataset.v ? a.dataset.v - b.dataset.v : a.textContent.localeCompare(b.textContent));
    const column = heading.cellIndex;
    body.append(...[...body.rows].sort((a, b) => order(a.cells[column], b.cells[column])));
  });
}

for (const filter of document.querySelectorAll("input[type=search]")) {
  const region = filter.nextElementSibling;
  const more = region.nextElementSibling.querySelector(".more");
  const shorten = (short) => {
    region.classList.toggle("short", short);
    more.hidden = !short;
  };
  shorten(true);
  more.addEventListener("click", () => shorten(false));
  filter.addEventListener("input", () => {
    const wanted = filter.value.trim().toLowerCase();
    shorten(!wanted);
    for (const row of region.querySelectorAll("tbody tr")) {
      row.hidden = !row.textContent.toLowerCase().includes(wanted);
    }
  });
}

// A link to a table unfolds it.
for (const link of document.querySelectorAll(".steps a")) {
  link.addEventListener("click", () => {
    document.querySelector(`details${link.hash}, ${link.hash} details`)?.setAttribute("open", "");
  });
}

const enlarged = document.querySelector("dialog");
enlarged.addEventListener("click", () => enlarged.close());
for (const card of document.querySelectorAll(".card")) {
  const enlarge = () => {
    enlarged.replaceChildren(card.cloneNode(true));
    enlarged.firstChild.title = "Click to close";
    enlarged.showModal();
  };
  card.addEventListener("click", enlarge);
  card.addEventListener("keydown", (event) => event.key === "Enter" && enlarge());
}
