/** Drops the second click of a double-click, by which time another change is under the pointer. */

const DOUBLE_CLICK_MS = 400;

let lastClick = { command: "", time: 0 };

/** Records a click on a lens, a row's button or a title button, which report no click count. */
export function isRepeatedClick(command: string): boolean {
  const previousClick = lastClick;
  lastClick = { command, time: performance.now() };
  return command === previousClick.command && lastClick.time - previousClick.time < DOUBLE_CLICK_MS;
}
