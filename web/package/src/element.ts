// Importing this module defines <runnel-view>. Without a DOM (server-side rendering) it does
// nothing.
import { RunnelView } from "./view/view.js";

export { RunnelView };

declare global {
  interface HTMLElementTagNameMap {
    "runnel-view": RunnelView;
  }
}

if (globalThis.customElements && !customElements.get("runnel-view"))
  customElements.define("runnel-view", RunnelView);
