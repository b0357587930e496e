// Uses the page as a reader would, and leaves what it saw in the document.
addEventListener("load", () => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const sortedByGroups = () => {
    all("#shaders th button").find(button => button.textContent === "groups").click();
    return [...new Set(all("#shaders tbody tr").map(row => row.cells[0].textContent))];
  };
  const seen = { title: document.title, foreign: all("img, link, [src]").length };
  seen.ascending = sortedByGroups();
  seen.descending = sortedByGroups();
  seen.marks = Object.fromEntries(all(".charts figure").map(chart => [chart.className, all(".mark", chart).length]));

  all(".scatter .mark")[0].dispatchEvent(new MouseEvent("click", { bubbles: true }));
  const [code] = all(".code[open]");
  const [grid, listing] = all(".sheet > *", code).map(part => part.getBoundingClientRect());
  seen.opened = code.querySelector("summary").textContent;
  seen.function = code.querySelector(":scope > h3").textContent;
  seen.filledSlots = all(".grid td", code).filter(cell => cell.textContent === "MUL_IEEE").length;
  seen.listedSlots = code.querySelector(".listing").textContent.match(/MUL_IEEE/g).length;
  seen.isGridBesideListing = grid.width > 0 && grid.right <= listing.left && grid.top === listing.top;

  const textContent = JSON.stringify(seen).replaceAll("<", "\\u003c");
  document.body.append(Object.assign(document.createElement("script"), { id: "seen", type: "application/json", textContent }));
});
