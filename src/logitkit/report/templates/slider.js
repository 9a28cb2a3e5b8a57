const element = (id) => document.getElementById(id);
const { counts, costs } = JSON.parse(element("grid").textContent);
const slider = element("threshold");
const share = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "n/a");

function update() {
  const steps = counts.length - 1;
  const matrix = counts[Math.round(slider.valueAsNumber * steps)];
  const [tn, fp, fn, tp] = matrix;
  const total = tn + fp + fn + tp;
  document.querySelectorAll("#confusion tbody td").forEach((cell, i) => {
    cell.textContent = matrix[i].toLocaleString("en", { maximumSignificantDigits: 10 });
  });
  element("shown").textContent = slider.valueAsNumber.toFixed(String(steps).length - 1);
  element("accuracy").textContent = share(tn + tp, total);
  element("recall").textContent = share(tp, tp + fn);
  element("precision").textContent = share(tp, tp + fp);
  element("cost").textContent = ((costs[0] * fp + costs[1] * fn) / total).toPrecision(4);
}

slider.addEventListener("input", update);
update();
