// Measures each report in the frames of a page, and writes the results as JSON into the page's title.
const getLuminance = (colour) => {
  const [r, g, b] = colour.match(/[\d.]+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
};

function measureFrame(frame) {
  const page = frame.contentDocument;
  const selectAll = (selector) => [...page.querySelectorAll(selector)];
  const getStyle = (element) => frame.contentWindow.getComputedStyle(element);
  const countVisibleExplanations = () => selectAll(".explanation").filter((line) => line.checkVisibility()).length;
  const backgroundLuminance = getLuminance(getStyle(page.body).backgroundColor);
  const computeContrast = (element) => {
    const luminances = [getLuminance(getStyle(element).color), backgroundLuminance];
    return (Math.max(...luminances) + 0.05) / (Math.min(...luminances) + 0.05);
  };
  const fractionParts = [...(page.querySelector("summary mfrac")?.children ?? [])];
  const [numerator, denominator] = fractionParts.map((element) => element.getBoundingClientRect());
  const result = {
    backgroundLuminance,
    contrast: Math.min(...selectAll("h1, .verdict, .dependencies, a.cite").map(computeContrast)),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    clipped: selectAll(".formula").filter((formula) => formula.scrollWidth > formula.clientWidth + 1).length,
    hasStackedFraction: Boolean(numerator) && numerator.bottom <= denominator.top,
    verdicts: selectAll(".step .verdict").map((verdict) => verdict.innerText),
    plots: selectAll("svg.plot").filter((plot) => plot.checkVisibility()).length,
    activeElementCount: selectAll("script, img, iframe, object, form").length,
    title: selectAll("h2").at(-2).innerText,
    explanationCount: selectAll(".explanation").length,
    visibleCounts: [countVisibleExplanations()],
  };
  page.querySelector(".step:not([open]) > summary").click();
  result.visibleCounts.push(countVisibleExplanations());
  page.querySelector("#expand").click();
  result.visibleCounts.push(countVisibleExplanations());
  return result;
}

onload = () => {
  const frames = [...document.querySelectorAll("iframe")];
  document.title = JSON.stringify(Object.fromEntries(frames.map((frame) => [frame.id, measureFrame(frame)])));
};
