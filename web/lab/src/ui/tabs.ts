import { getElement } from "./dom.js";

/** Binds each tab to the panel in its `aria-controls`. Returns a function that selects a tab. */
export function bindTabs(tabs: HTMLElement[]): (tab: HTMLElement | undefined) => void {
  const selectTab = (selected: HTMLElement | undefined): void => {
    for (const tab of tabs) {
      tab.ariaSelected = String(tab === selected);
      tab.tabIndex = tab === selected ? 0 : -1;
      getElement(tab.getAttribute("aria-controls") ?? "").hidden = tab !== selected;
    }
  };
  tabs.forEach((tab, index) => {
    tab.onclick = () => {
      selectTab(tab);
    };
    tab.onkeydown = ({ key }) => {
      if (key !== "ArrowLeft" && key !== "ArrowRight") return;
      const next = tabs.at((index + (key === "ArrowLeft" ? -1 : 1)) % tabs.length);
      selectTab(next);
      next?.focus();
    };
  });
  selectTab(tabs[0]);
  return selectTab;
}
