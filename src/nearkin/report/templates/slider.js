const slider = document.getElementById("k");

function showLayer() {
  const { k, score } = slider.list.options[slider.valueAsNumber].dataset;
  document.getElementById("layers").textContent = `[id^="layer-"]:not([id^="layer-${k}-"]) { display: none }`;
  document.getElementById("k-value").value = k;
  document.getElementById("k-score").value = score;
  slider.setAttribute("aria-valuetext", `k = ${k}`);
}

slider.addEventListener("input", showLayer);
showLayer();
