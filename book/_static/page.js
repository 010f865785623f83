// What a narrow screen needs: figures that open larger, and a drawer that closes.
document.addEventListener("DOMContentLoaded", () => {
  const LEGIBLE = 0.75; // of a figure's own pixels, at which its smallest text has about 12 px
  const viewer = document.createElement("dialog");
  viewer.className = "figure-viewer";
  viewer.innerHTML = '<button type="button">Close</button>';
  viewer.addEventListener("click", () => viewer.close());
  document.body.append(viewer);

  for (const image of document.querySelectorAll(".cell_output img, img.overview")) {
    const button = document.createElement("button");
    button.type = "button";
    button.className = "enlarge";
    image.replaceWith(button);
    button.append(image);
    button.addEventListener("click", () => {
      const large = new Image(LEGIBLE * image.naturalWidth);
      Object.assign(large, { src: image.src, alt: image.alt });
      viewer.querySelector("img")?.remove();
      viewer.append(large);
      viewer.showModal();
    });
  }

  // The theme's Contents drawer would stay open, over the section that was chosen in it.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("dialog a[href^='#']");
    link?.closest("dialog").close();
  });
});
