// The borders between panes, which the mouse and the arrow keys move.
import {dispatch} from './dom.js';

for (const splitter of /** @type {NodeListOf<HTMLElement>} */ (
         document.querySelectorAll('.splitter'))) {
  const parent = /** @type {HTMLElement} */ (splitter.parentElement);
  const isUpright = splitter.getAttribute('aria-orientation') === 'vertical';
  /** @param {{x: number, y: number}} point */
  const shareAt = ({x, y}) => {
    const box = parent.getBoundingClientRect();
    return 100 * (isUpright ? (x - box.x) / box.width : (y - box.y) / box.height);
  };
  /** @param {number} percent */
  const moveTo = (percent) =>
      parent.style.setProperty('--split', `${Math.min(Math.max(percent, 10), 90)}%`);
  /** @param {number} percent */
  const moveBy = (percent) => () => moveTo(shareAt(splitter.getBoundingClientRect()) + percent);

  splitter.addEventListener('pointerdown', (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener(
      'pointermove',
      (event) => splitter.hasPointerCapture(event.pointerId) && moveTo(shareAt(event)));
  const keys =
      {ArrowLeft: moveBy(-3), ArrowUp: moveBy(-3), ArrowRight: moveBy(3), ArrowDown: moveBy(3)};
  splitter.addEventListener('keydown', (event) => dispatch(event, keys));
}
