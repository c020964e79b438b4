'use strict';
// Adds sorting, filtering and paging to every table. The page joins tables.js, plot.js, groups.js
// and pictures.js into one script in that order, so each may use what the earlier ones define.

function element(parent, tag, className, text) {
  const made = parent.appendChild(document.createElement(tag));
  if (className) made.className = className;
  if (text !== undefined) made.textContent = text;
  return made;
}

const natural = new Intl.Collator('en', {numeric: true}).compare;
const SCALES = new Map([
  ['ns', 1e-9],
  ['us', 1e-6],
  ['ms', 1e-3],
  ['KiB', 2 ** 10],
  ['MiB', 2 ** 20],
  ['GiB', 2 ** 30],
  ['TiB', 2 ** 40],
  ['PiB', 2 ** 50],
  ['TFLOP/s', 1000],
]);
const PAGE_ROWS = 100, PRINTED_ROWS = 2000, LONG_TEXT = 48;
const PAPER_ROWS = 20;  // A sign-off is read like a paper, so only its long tables get a filter.

// A cell is its text, or [text, class].
const textOf = cell => typeof cell === 'string' ? cell : cell[0];
const quantityOf = text => parseFloat(text) * (SCALES.get(text.split(' ')[1]) || 1);

// Empty cells come last in both directions.
function sortedRows(rows, column, numeric, direction) {
  const keyed = rows.map(row => {
    const text = textOf(row[column]);
    return {row, text, number: numeric ? quantityOf(text) : NaN};
  });
  keyed.sort(
      (a, b) => !a.text - !b.text || direction * (a.number - b.number || natural(a.text, b.text)));
  return keyed.map(entry => entry.row);
}

class Table {
  constructor(box) {
    const further = box.querySelector('script');
    this.body = box.querySelector('tbody');
    this.heads = [...box.querySelectorAll('th')];
    this.rows = [...this.body.rows]
                    .map(row => [...row.cells].map(cell => [cell.textContent, cell.className]))
                    .concat(further ? JSON.parse(further.textContent) : []);
    this.matches = this.rows;
    this.limit = PAGE_ROWS;
    this.addControls(box);
    this.heads.forEach((head, column) => {
      head.tabIndex = 0;
      head.onclick = () => this.sort(column);
      head.onkeydown = event => {
        if (event.key === 'Enter') this.sort(column);
      };
    });
    addEventListener('beforeprint', () => this.draw(Math.max(this.limit, PRINTED_ROWS)));
    addEventListener('afterprint', () => this.draw());
    this.draw();
  }

  addControls(box) {
    const controls = this.controls = element(box, 'div', 'controls');
    this.query = element(controls, 'input');
    Object.assign(this.query, {type: 'search', placeholder: 'filter', ariaLabel: 'filter rows'});
    this.query.oninput = () => this.filter();
    this.count = element(controls, 'span', 'faint');
    this.more = element(controls, 'button', '', 'show more');
    this.more.onclick = () => {
      this.limit *= 4;
      this.draw();
    };
    if (this.rows.length > (box.closest('.sign-off') ? PAPER_ROWS : 5))
      box.prepend(controls);
    else
      controls.remove();
  }

  sort(column) {
    const head = this.heads[column], falling = head.getAttribute('aria-sort') === 'ascending';
    for (const other of this.heads) other.removeAttribute('aria-sort');
    head.setAttribute('aria-sort', falling ? 'descending' : 'ascending');
    this.rows = sortedRows(this.rows, column, head.classList.contains('r'), falling ? -1 : 1);
    this.filter();
  }

  filter() {
    const words = this.query.value.toLowerCase().split(/\s+/).filter(Boolean);
    this.matches = this.rows.filter(row => words.every(word => {
      row.text = row.text || row.map(textOf).join('\n').toLowerCase();
      return row.text.includes(word);
    }));
    this.draw();
  }

  draw(limit = this.limit) {
    const shown = this.matches.slice(0, limit), total = this.rows.length;
    this.body.textContent = '';
    for (const row of shown) {
      const line = element(this.body, 'tr');
      row.forEach((cell, column) => {
        const text = textOf(cell), made = element(line, 'td', text === cell ? '' : cell[1], text);
        if (this.heads[column].classList.contains('r')) made.classList.add('r');
        if (text.length > LONG_TEXT) made.classList.add('long');
      });
    }
    const matching = this.matches.length < total ? ` matching (${total} in all)` : ' rows';
    this.count.textContent = (shown.length < this.matches.length ? `${shown.length} of ` : '') +
        this.matches.length + matching;
    this.more.hidden = shown.length === this.matches.length;
    // The count is printed only if it says that rows are left out.
    this.controls.classList.toggle('whole', shown.length === total);
  }
}

for (const box of document.querySelectorAll('.table')) new Table(box);
