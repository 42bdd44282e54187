// Applies what the server has rendered: further messages, and the regions that have changed.
const parsed = (html) => Object.assign(document.createElement("template"), { innerHTML: html });

// `redraw` puts new HTML into a region.
export function changesOf(root, redraw) {
  const list = root.querySelector("#messages");
  const regions = new Map([...root.querySelectorAll("[data-region]")].map((region) => [region.dataset.region, region]));
  const shownHtml = new Map([...regions].map(([name, region]) => [name, region.innerHTML.trim()]));
  return {
    shown: () => list.children.length,
    apply({ messages, regions: changed }) {
      for (const [number, html] of Object.entries(messages)) {
        if (Number(number) === list.children.length + 1) list.append(parsed(html).content);
      }
      for (const [name, sent] of Object.entries(changed)) {
        const html = parsed(sent).innerHTML.trim(); // as the browser writes it
        if (regions.has(name) && shownHtml.get(name) !== html) redraw(regions.get(name), html);
        shownHtml.set(name, html);
      }
    },
  };
}
