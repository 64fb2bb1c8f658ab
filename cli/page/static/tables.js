// A table too wide for its place scrolls under its first column. A cell that is partly out of view is blanked, since
// "13%" cut short reads as another number.

let observers = [];

export function fitTables() {
  for (const observer of observers) observer.disconnect();
  const measured = [...document.querySelectorAll(".scroll")].map((frame) => {
    const first = frame.querySelector("tbody tr:not(.notes) > *");
    const isWide = frame.scrollWidth > frame.clientWidth + 1;
    // Merged cells move the first column about, and a wide one would leave no room for the others.
    const pins = isWide && first?.offsetWidth < frame.clientWidth * 0.55 && !frame.querySelector("[rowspan]");
    return { frame, isWide, pinned: pins ? first.offsetWidth : 0 };
  });
  observers = measured.flatMap(({ frame, isWide, pinned }) => {
    frame.classList.toggle("overflowing", isWide);
    frame.classList.toggle("pinned", pinned > 0);
    frame.style.setProperty("--pinned", `${pinned}px`);
    for (const cell of frame.querySelectorAll(".cut")) cell.classList.remove("cut");
    if (!isWide) return [];
    const room = frame.clientWidth - pinned;
    const observer = new IntersectionObserver((entries) => {
      for (const { target, intersectionRatio, boundingClientRect: { width } } of entries) {
        target.classList.toggle("cut", intersectionRatio < 0.95 && width <= room && !(pinned && !target.cellIndex));
      }
    }, { root: frame, rootMargin: `0px 0px 0px ${-pinned}px`, threshold: [0.95] });
    for (const cell of frame.querySelectorAll("tr:not(.notes) > :is(td, th):not(.across)")) observer.observe(cell);
    return [observer];
  });
}

addEventListener("resize", fitTables);
addEventListener("toggle", fitTables, true);
