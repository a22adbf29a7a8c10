/** Completes `@` with the workspace's files. */

import { element, isEnter, send } from "./dom";

export class Mentions {
  readonly element = element("ul", "mentions");
  private files: string[] = [];
  private selected = 0;

  constructor(private readonly box: HTMLTextAreaElement) {
    this.element.id = "mentions";
    this.element.role = "listbox";
    box.setAttribute("aria-controls", this.element.id);
    box.addEventListener("blur", () => this.list([]));
    box.addEventListener("input", () => {
      const query = this.query();
      if (query === undefined) this.list([]);
      else send({ type: "files", query });
    });
  }

  offer(query: string, files: string[]): void {
    if (query === this.query()) this.list(files);
  }

  /** Whether the key was meant for the list. */
  press(event: KeyboardEvent): boolean {
    const file = this.files[this.selected];
    if (file === undefined) return false;
    if (event.key === "ArrowDown") this.select(this.selected + 1);
    else if (event.key === "ArrowUp") this.select(this.selected - 1);
    else if (event.key === "Tab" || isEnter(event)) this.insert(file);
    else if (event.key === "Escape") this.list([]);
    else return false;
    return true;
  }

  private query(): string | undefined {
    return /(?:^|\s)@(\S*)$/.exec(this.box.value.slice(0, this.box.selectionStart))?.[1];
  }

  private insert(file: string): void {
    const query = this.query();
    const end = this.box.selectionStart;
    if (query !== undefined)
      this.box.setRangeText(
        /\s/.test(file) ? `"${file}" ` : `${file} `,
        end - query.length,
        end,
        "end",
      );
    this.box.dispatchEvent(new Event("input"));
  }

  private list(files: string[]): void {
    this.files = files;
    const rows = files.map((file, index) => {
      const cut = file.lastIndexOf("/") + 1;
      const row = element("li", "", file.slice(cut), element("span", "folder", file.slice(0, cut)));
      row.id = `mention-${index}`;
      row.role = "option";
      row.addEventListener("mousedown", (event) => {
        event.preventDefault();
        this.insert(file);
      });
      return row;
    });
    this.element.replaceChildren(...rows);
    this.select(0);
  }

  private select(index: number): void {
    const rows = [...this.element.children];
    this.selected = (index + rows.length) % Math.max(rows.length, 1);
    for (const [at, row] of rows.entries()) row.ariaSelected = String(at === this.selected);
    rows[this.selected]?.scrollIntoView({ block: "nearest" });
    this.box.setAttribute("aria-activedescendant", rows[this.selected]?.id ?? "");
  }
}
