// The table's columns, and what the user has chosen to see of them.
/** @import {Column, MenuItem, View} from './types' */

/** @type {Record<Column, {title: string, width: string, icon?: string, isNumber?: boolean}>} */
export const kColumns = {
  flag: {title: 'Flag', width: '26px', icon: 'flag'},
  current: {title: 'Current', width: '26px', icon: 'arrow'},
  frozen: {title: 'Frozen', width: '26px', icon: 'snow'},
  count: {title: 'Threads', width: 'max-content', isNumber: true},
  line: {title: 'Line', width: 'minmax(90px, 3fr)'},
  address: {title: 'Address', width: 'max-content'},
  location: {title: 'Location', width: 'minmax(80px, 3fr)'},
  status: {title: 'Status', width: '100px'},
  kernel: {title: 'Kernel', width: 'minmax(80px, 2fr)'},
  block: {title: 'Block', width: 'max-content'},
  thread: {title: 'First thread', width: 'max-content'},
  sm: {title: 'SM', width: 'max-content', isNumber: true},
  warp: {title: 'Warp', width: 'max-content', isNumber: true},
};
const kAll = /** @type {Column[]} */ (Object.keys(kColumns));

export class Choices extends EventTarget {
  order = [...kAll];
  hidden = new Set(['address', 'kernel']);
  /** Rows never mix kernels, so with several their column is always shown. */
  hasSeveralKernels = false;
  /** @type {Omit<View, 'shown'>} */
  rest = {
    sort: null,
    descending: false,
    group: null,
    onlyFlagged: false,
    collapsed: false,
    toggled: []
  };

  /** @returns {View} */
  get view() {
    const shown = this.order.filter((name) => !this.hidden.has(name) || this.#isForced(name));
    return {...this.rest, shown};
  }

  /** @param {Column} name */
  #isForced(name) {
    return name === 'kernel' && this.hasSeveralKernels;
  }

  /**
   * Tells the table: "rearranged" if it should start from the top, or else "changed".
   * @param {Partial<View>} changes
   * @param {'rearranged' | 'changed'} event
   */
  change(changes, event = 'rearranged') {
    this.rest = {...this.rest, ...changes};
    this.dispatchEvent(new Event(event));
  }

  /**
   * Upwards, then downwards, then not at all.
   * @param {Column} name
   */
  sortBy(name) {
    const {sort, descending} = this.rest;
    this.change({
      sort: sort === name && descending ? null : name,
      descending: sort === name && !descending
    });
  }

  /** @param {Column | null} group */
  groupBy(group) {
    this.change({group, collapsed: false, toggled: []});
  }

  /** @param {string} key */
  toggleGroup(key) {
    const {toggled} = this.rest;
    this.change(
        {
          toggled: toggled.includes(key) ? toggled.filter((other) => other !== key) :
                                           [...toggled, key]
        },
        'changed');
  }

  /** @param {Column} name */
  toggleColumn(name) {
    if (!this.hidden.delete(name)) this.hidden.add(name);
    this.change(this.rest.sort === name ? {sort: null, descending: false} : {});
  }

  /**
   * @param {Column} name
   * @param {Column} other The column whose place it takes.
   */
  move(name, other) {
    const place = this.order.indexOf(other);
    this.order = this.order.filter((column) => column !== name);
    this.order.splice(place, 0, name);
    this.change({}, 'changed');
  }

  /** @returns {MenuItem[]} */
  columnItems() {
    const {shown} = this.view;
    return this.order.map((name) => ({
                            label: kColumns[name].title,
                            checked: shown.includes(name),
                            disabled: this.#isForced(name) || shown.join() === name,
                            action: () => this.toggleColumn(name)
                          }));
  }

  /** @returns {MenuItem[]} */
  groupItems() {
    return [null, ...this.order].map((name) => ({
                                       label: name ? kColumns[name].title : 'None',
                                       isRadio: true,
                                       checked: this.rest.group === name,
                                       action: () => this.groupBy(name)
                                     }));
  }
}
