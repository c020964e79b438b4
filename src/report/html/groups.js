// Draws groups of comparable results: their distributions, and the heat map of hosts by device.

const markColour = mark => !mark ? MAIN : mark === 'warn' ? WARN : BAD;
const markRank = mark => ['warn', 'incomplete', 'fail', 'wrong'].indexOf(mark) + 1;
const worseFirst = (a, b) =>
    markRank(b.mark) - markRank(a.mark) || b.measured - a.measured || a.share - b.share;

function shareText(share) {
  const percent = 100 * (share - 1);
  return `${percent >= 0 ? '+' : '\u2212'}${Math.abs(percent).toFixed(1)}%`;
}

function readGroup(group) {
  const members = group.members.map(([host, device, rate, mark]) => {
    const measured = Number.isFinite(rate) && group.median > 0;
    return {
      host: String(host ?? 'unknown'),
      device: String(device ?? 'unknown'),
      rate,
      mark,
      group,
      measured,
      share: measured ? rate / group.median : 0
    };
  });
  return {...group, members, rank: maxOf(members.map(member => markRank(member.mark)))};
}

function memberText(member) {
  const figure = member.measured ? shareText(member.share) : member.mark || 'no rate';
  return `${member.host} ${member.device} ${figure}`;
}

function memberTooltip(member) {
  const rate = member.measured ? `\n${rateText(member.rate, member.group.unit)}` : '';
  return `${memberText(member)}${rate}\n${member.group.title}`;
}

function binned(members, axis, count) {
  const bins = Array.from({length: count}, () => []);
  for (const member of members)
    bins[Math.min(count - 1, Math.floor(axis.share(member.rate) * count))].push(member);
  return bins;
}

function drawMembers(plot, axis, members) {
  const bins = binned(members, axis, 64), tallest = maxOf(bins.map(bin => bin.length));
  const few = members.length <= 64, width = (axis.high - axis.low) / bins.length;
  bins.forEach((bin, position) => {
    const low = axis.low + position * width, top = plot.y(bin.length / tallest);
    if (!few && bin.length)
      shape(
          plot.svg, 'rect', {
            x: plot.x(low),
            width: plot.x(low + width) - plot.x(low) - 1,
            y: top,
            height: plot.y(0) - top,
            fill: '#8fb4df'
          },
          `${bin.length} from ${axis.text(low)} to ${axis.text(low + width)} ${axis.title}`);
    const dots = few ? bin : bin.filter(member => member.mark).sort(worseFirst).slice(0, 10);
    const rise = Math.min(few ? 0.17 : 0.09, 0.85 / dots.length);
    dots.forEach(
        (member, level) => plot.dot(
            member.rate, 0.1 + level * rise, markColour(member.mark), memberTooltip(member)));
  });
}

function drawDistribution(figure, group) {
  const measured = group.members.filter(member => member.measured);
  if (measured.length) {
    const named = (name, rate) => group.unjudged ? shareText(rate / group.median) : name;
    const lines = [
      ['median', group.median, INK], [named('warn', group.warn_below), group.warn_below, WARN],
      [named('fail', group.fail_below), group.fail_below, BAD]
    ].filter(line => line[1] > 0);
    const values = measured.map(member => member.rate).concat(lines.map(line => line[1]));
    const low = minOf(values), high = maxOf(values);
    const margin = Math.max(high - low, high / 4) / 12;
    const axis = linearAxis(Math.max(0, low - margin), high + margin, group.unit);
    const plot = new Plot(figure, axis, null, measured.length > 64 ? 150 : 110);
    drawMembers(plot, axis, measured);
    let lastLabelX = Infinity;
    for (const [name, rate, colour] of lines) {
      plot.line([[rate, 0], [rate, 1]], colour, `${name} ${rateText(rate, group.unit)}`, DASHED);
      if (Math.abs(lastLabelX - plot.x(rate)) > 36)
        label(plot.svg, lastLabelX = plot.x(rate), 14, name);
    }
    element(
        figure, 'p', 'faint',
        `${measured.length} measured, median ${rateText(group.median, group.unit)}`);
  }
  const marked = group.members.filter(member => member.mark).sort(worseFirst);
  const rest = marked.length > 5 ? `, and ${marked.length - 5} more` : '';
  if (marked.length)
    element(
        figure, 'p', group.rank > 1 ? 'bad' : 'warn',
        marked.slice(0, 5).map(memberText).join(', ') + rest);
}

// Each stop of the heat map's scale is [share of the median, RGB].
const HEAT = [
  [0.8, [150, 18, 28]], [0.9, [222, 84, 66]], [0.94, [246, 190, 92]], [0.965, [234, 237, 240]],
  [1, [205, 220, 237]], [1.1, [70, 130, 195]]
];
const NO_RATE = '#2b1030', BLANK = '#fff';
const FAILED = '\u00d7', MISSING = '?';

function heatColour(share) {
  const above = HEAT.findIndex(stop => share <= stop[0]);
  if (above <= 0) return `rgb(${HEAT[above ? HEAT.length - 1 : 0][1]})`;
  const [from, start] = HEAT[above - 1], [to, end] = HEAT[above];
  const mix = (share - from) / (to - from);
  return `rgb(${start.map((value, i) => Math.round(value + mix * (end[i] - value)))})`;
}

// Returns each host with the worst member of each of its devices. A device that a finding fails is
// marked so in every group, and a rejected node has a row even if it has no device.
function gatherHosts(groups, faults, nodes) {
  const hosts = new Map();
  const hostNamed = name =>
      hosts.get(name) || hosts.set(name, {name, devices: new Map(), missing: 0}).get(name);
  for (const group of groups)
    for (const member of group.members) {
      const {devices} = hostNamed(member.host), before = devices.get(member.device);
      if (!before || worseFirst(member, before) < 0) devices.set(member.device, member);
    }
  for (const [host, device, mark] of faults) {
    const {devices} = hostNamed(host);
    const member =
        devices.get(device) || {host, device, measured: false, share: 0, group: {title: ''}};
    if (markRank(mark) > markRank(member.mark)) devices.set(device, {...member, mark});
  }
  for (const [name, state, missing] of nodes)
    Object.assign(hostNamed(String(name)), {state, missing});
  for (const host of hosts.values()) {
    const worst = [...host.devices.values()].sort(worseFirst)[0] || {share: 0};
    host.worst = host.state && !isFailed(worst) ? {mark: 'incomplete', share: 0} : worst;
  }
  return [...hosts.values()];
}

const isFailed = member => markRank(member.mark) > markRank('warn');

// Each mark is a sign or an outline as well as a colour, so that it survives printing in grey. A
// cell that is too small for a sign is black if it failed, and an empty outline if it is missing.
function drawCell(svg, box, member) {
  const failed = isFailed(member), isTiny = box.width < 10, hasRoomForText = box.width > 40;
  const fill = member.measured && !(failed && (isTiny || member.share > 0.9)) ?
      heatColour(member.share) :
      NO_RATE;
  shape(svg, 'rect', {...box, fill}, memberTooltip(member));
  const figure = member.measured ? shareText(member.share) : clipped(member.mark || '', 7);
  // A report that judges nothing has marks that are no verdict.
  const sign = failed && !member.group.unjudged ? FAILED : '';
  const isDark = fill === NO_RATE || member.share < 0.91;
  if (!isTiny)
    labelCell(
        svg, box, hasRoomForText ? `${sign} ${figure}`.trim() : sign,
        `${isDark ? 'light' : 'ink'}${sign && ' strong'}`);
}

function labelCell(svg, box, text, className) {
  if (!text) return;
  label(svg, box.x + box.width / 2, box.y + box.height / 2 + 4, text, 'middle', className)
      .style.pointerEvents = 'none';
}

function drawAbsence(svg, box, host, word) {
  const outline = {x: box.x + 0.5, y: box.y + 0.5, width: box.width - 1, height: box.height - 1};
  shape(
      svg, 'rect', {...outline, fill: BLANK, stroke: INK, ...(box.height > 10 && DASHED)},
      `${host.name} ${word}`);
  if (box.height > 10) labelCell(svg, box, box.width > 40 ? word : MISSING, 'ink strong');
}

// A node's GPUs are numbered without gaps, so those that it lacks take the first empty GPU columns.
function drawHostRow(svg, host, deviceIds, layout, y) {
  const gap = layout.names ? 1 : 0, height = layout.height - gap;
  if (layout.names)
    label(
        svg, layout.names - 6, y + layout.height / 2 + 3,
        (host.state ? `${FAILED} ` : '') + clipped(host.name, 24), 'end',
        host.worst.mark ? 'ink strong' : '');
  if (!host.devices.size && host.state)
    return drawAbsence(
        svg, {x: layout.names, y, width: deviceIds.length * layout.width - gap, height}, host,
        host.state === 'silent' ? 'silent' : 'no rates');
  let missing = host.missing;
  deviceIds.forEach((id, column) => {
    const box = {x: layout.names + column * layout.width, y, width: layout.width - gap, height};
    if (host.devices.has(id))
      drawCell(svg, box, host.devices.get(id));
    else if (id.includes(':') && missing-- > 0)
      drawAbsence(svg, box, host, 'missing');
  });
}

// `layout` gives a cell's width and height, the width for host names, and the rows in a block.
function drawHeatBlocks(parent, hosts, deviceIds, layout) {
  const box = element(parent, 'div', layout.names ? 'blocks' : 'blocks dense');
  const top = layout.names ? 16 : 0, hasRoomForText = layout.width > 40;
  for (let first = 0; first < hosts.length; first += layout.rows) {
    const block = hosts.slice(first, first + layout.rows);
    const svg = canvas(
        box, layout.names + deviceIds.length * layout.width, top + block.length * layout.height);
    if (top)
      deviceIds.forEach(
          (id, column) => label(
              svg, layout.names + (column + 0.5) * layout.width, 11,
              hasRoomForText ? clipped(id, 9) : id.replace(/^\w+:/, '')));
    block.forEach(
        (host, row) => drawHostRow(svg, host, deviceIds, layout, top + row * layout.height));
  }
}

function drawHeat(box, hosts) {
  hosts.sort((a, b) => natural(a.name, b.name));
  const deviceIds = [...new Set(hosts.flatMap(host => [...host.devices.keys()]))].sort(natural);
  const names = 24 + 7 * Math.min(24, maxOf(hosts.map(host => host.name.length)));
  box.textContent = '';
  if (hosts.length <= 16)
    return drawHeatBlocks(box, hosts, deviceIds, {width: 66, height: 26, names, rows: 16});
  const named = {width: 24, height: 16, names, rows: Math.ceil(Math.min(hosts.length, 128) / 4)};
  if (hosts.length <= 128) return drawHeatBlocks(box, hosts, deviceIds, named);
  const rows = Math.max(32, Math.ceil(hosts.length * (4 * deviceIds.length + 4) / 1160));
  drawHeatBlocks(box, hosts, deviceIds, {width: 4, height: 4, names: 0, rows: Math.min(rows, 100)});
  element(
      box, 'p', 'faint', `Above, all ${hosts.length} hosts in order of name. Below, the worst 64.`);
  hosts.sort((a, b) => worseFirst(a.worst, b.worst));
  drawHeatBlocks(box, hosts.slice(0, 64), deviceIds, {...named, rows: 16});
}

function drawHeatSection(groups, faults, nodes) {
  const box = addSection('heat', 'hosts by device', 'Each device against the median of its group.');
  const choice = element(element(box, 'div', 'controls'), 'select');
  choice.ariaLabel = 'group';
  for (const title of ['the worst of all groups', ...groups.map(group => group.title)])
    element(choice, 'option', '', title);
  const chosen = element(box, 'p', 'printed');
  const map = element(box, 'div');
  legend(
      box,
      [0.8, 0.9, 0.94, 0.97, 1, 1.05].map(share => [shareText(share), heatColour(share)]).concat([
        ['faulty, or no rate', NO_RATE]
      ]));
  if (faults.length || nodes.length)
    element(
        box, 'p', 'faint',
        `${FAILED} marks a failed device or a rejected node. An empty outline is a missing GPU, ` +
            'or a node that is silent or has no rates. A missing GPU is drawn last, whichever ' +
            'slot it had.');
  choice.onchange = () => {
    chosen.textContent = `Shown: ${choice.selectedOptions[0].textContent}.`;
    const shown = choice.selectedIndex ? [groups[choice.selectedIndex - 1]] : groups;
    drawHeat(map, gatherHosts(shown, faults, nodes));
  };
  choice.onchange();
}

function drawGroups(saved, faults, nodes) {
  const groups = saved.map(readGroup).filter(group => group.members.length);
  groups.sort((a, b) => b.rank - a.rank);
  const note = groups.some(group => group.unjudged) &&
      'Marks show how far a rate is below the median. They are not a verdict: the findings are.';
  if (groups.length) drawHeatSection(groups, faults, nodes);
  // A sign-off has already named the devices of a group that has no rates.
  const drawn = groups.filter(group => !faults.length || group.members.some(each => each.measured));
  figures('groups', 'distributions', note, drawn, drawDistribution);
}
