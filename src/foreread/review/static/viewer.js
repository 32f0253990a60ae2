// A study's images by organ, with zoom, brightness, contrast and a heat map.

import { query } from "./api.js";
import { button, h, refill } from "./dom.js";

export class Viewer {
  images = [];
  frame = 0;
  view = { zoom: 1, x: 0, y: 0 };

  // `move(image, organ)` is called when an image is given another organ.
  constructor(study, move) {
    this.base = `api/studies/${study}/images`;
    this.move = move;
    this.picture = h("img", { alt: "The selected image", draggable: false });
    this.heat = h("img.heat", { alt: "Heat map", hidden: true, draggable: false });
    this.heat.onload = () => (this.heat.hidden = !this.heatShown.checked || !this.finding);
    this.layers = h("div.layers", {}, this.picture, this.heat);
    this.caption = h("p.caption");
    this.stage = h("div.stage", { tabIndex: 0, "aria-label": "Image" }, this.layers, this.caption);
    const slider = (min, max) => h("input", { type: "range", min, max, step: 0.02, value: 1, oninput: () => this.draw() });
    [this.brightness, this.contrast] = [slider(0.2, 3), slider(0.2, 3)];
    this.heatShown = h("input", { type: "checkbox", checked: true, onchange: () => this.drawHeat() });
    this.frames = h("span");
    this.organ = h("span");
    this.strip = h("div.strip");
    this.element = h("section.viewer", { "aria-label": "Images" }, this.stage,
      h("div.tools", {},
        button("−", () => this.zoom(0.8), "", { "aria-label": "Zoom out" }),
        button("+", () => this.zoom(1.25), "", { "aria-label": "Zoom in" }),
        h("label", {}, "Brightness", this.brightness), h("label", {}, "Contrast", this.contrast),
        button("Reset", () => this.reset()), h("label", {}, this.heatShown, "Heat map"), this.frames, this.organ),
      this.strip);
    this.listen();
  }

  listen() {
    const { stage } = this;
    stage.onwheel = (event) => {
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15);
    };
    stage.onpointerdown = (event) => stage.setPointerCapture(event.pointerId);
    stage.onpointermove = (event) => event.buttons && this.pan(event.movementX, event.movementY);
    stage.ondblclick = () => this.reset();
    stage.onkeydown = (event) => {
      const action = {
        "+": () => this.zoom(1.25), "=": () => this.zoom(1.25), "-": () => this.zoom(0.8), 0: () => this.reset(),
        ArrowLeft: () => this.pan(30, 0), ArrowRight: () => this.pan(-30, 0),
        ArrowUp: () => this.pan(0, 30), ArrowDown: () => this.pan(0, -30),
      }[event.key];
      if (!action || event.altKey || event.ctrlKey) return;
      event.preventDefault();
      action();
    };
  }

  update(study, editable) {
    const drawn = JSON.stringify([study.images, editable, study.progress === null]);
    if (drawn === this.drawn) return;
    const title = (image) => image.late ? "After signing" : image.organ ?? (study.progress === null ? "Set aside" : "New");
    const rank = (image) => study.sections.findIndex((section) => section.images.includes(image.id)) + 1 || 99;
    this.groups = Map.groupBy(study.images.toSorted((a, b) => rank(a) - rank(b)), title);
    Object.assign(this, { drawn, organs: editable ? study.organs : [], images: [...this.groups.values()].flat() });
    this.select(this.images.find((image) => image.id === this.current?.id) ?? this.images[0]);
  }

  select(image) {
    if (!image) return;
    const changed = image.id !== this.current?.id;
    this.current = image;
    refill(this.strip, [...this.groups].map(([title, images]) => h("div.group", {},
      h("h3", {}, title || "Images"),
      images.map((one) => button(h("img", { src: `${this.base}/${one.id}?small=true`, alt: one.name, loading: "lazy" }),
        () => this.select(one), ".thumb", { "aria-pressed": one === image, "data-key": one.id })))));
    refill(this.organ, this.organs.length > 1 && image.organ !== null && h("label", {},
      h("select", { "data-key": "organ", "aria-label": "Organ", title: "Move this image to another organ", onchange: (event) => this.move(image.id, event.target.value) },
        this.organs.map((organ) => h("option", { value: organ, selected: organ === image.organ }, organ)))));
    if (changed) this.load(0);
  }

  async load(frame) {
    const image = this.current;
    this.frame = frame;
    this.heat.hidden = true;
    const response = await fetch(`${this.base}/${image.id}${query({ frame })}`).catch(() => null);
    const content = response?.ok && (await response.blob().catch(() => null));
    if (image.id !== this.current.id || frame !== this.frame) return;
    URL.revokeObjectURL(this.picture.src);
    // The last image must not stay up as if it were this one.
    this.picture.hidden = !content;
    if (!content) return (this.caption.textContent = `${image.name} cannot be shown.`);
    this.picture.src = URL.createObjectURL(content);
    const count = Number(response.headers.get("x-frames"));
    refill(this.frames, count > 1 && h("label", {}, "Frame", h("input", {
      type: "range", max: count - 1, value: frame, "data-key": "frame", onchange: (event) => this.load(Number(event.target.value)),
    })));
    this.drawHeat();
  }

  step(by) {
    this.select(this.images.at((this.images.indexOf(this.current) + by) % this.images.length));
  }

  // Show one of a section's images, and where it suggests `finding`, if one is given.
  explain(section, finding) {
    const changed = section.name !== this.section?.name || finding !== this.finding;
    Object.assign(this, { section, finding });
    const own = this.images.filter((image) => section.images.includes(image.id));
    if (changed && own.length && !own.includes(this.current)) this.select(own[0]);
    else if (changed) this.drawHeat();
  }

  drawHeat() {
    const { section, finding, frame } = this;
    const shown = finding && this.heatShown.checked && section.images.includes(this.current.id);
    this.heat.hidden = true;
    this.caption.textContent = shown ? `Heat map: ${finding}` : "";
    if (shown) this.heat.src = `${this.base}/${this.current.id}/heat${query({ section: section.name, finding, frame })}`;
    else this.heat.removeAttribute("src");
  }

  zoom(factor) {
    this.view.zoom = Math.min(Math.max(this.view.zoom * factor, 0.5), 16);
    this.draw();
  }

  pan(x, y) {
    this.view.x += x / this.view.zoom;
    this.view.y += y / this.view.zoom;
    this.draw();
  }

  reset() {
    this.view = { zoom: 1, x: 0, y: 0 };
    this.brightness.value = this.contrast.value = 1;
    this.draw();
  }

  draw() {
    const { zoom, x, y } = this.view;
    this.layers.style.transform = `scale(${zoom}) translate(${x}px, ${y}px)`;
    this.picture.style.filter = `brightness(${this.brightness.value}) contrast(${this.contrast.value})`;
  }
}
