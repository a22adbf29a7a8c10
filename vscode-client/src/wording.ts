/** Words that the editor and the panel share. */

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** VS Code draws `[label](target)` in a notification as a link, even one that runs a command. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "] (");
}
