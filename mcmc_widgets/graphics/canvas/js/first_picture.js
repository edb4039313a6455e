// A website's page shows this picture, recorded when it was built, until Python has loaded.

import { Board } from "./board.js";
import { Clock } from "./clock.js";
import { unpack } from "./wire.js";

/** @param {string} selector @returns {any} */
const onPage = (selector) => document.querySelector(selector);
const { program, picture } = JSON.parse(onPage("#data").textContent);
const playLater = onPage("#loading .mcmc-play");

const theme = new URLSearchParams(location.search).get("theme");
if (theme === "light" || theme === "dark") document.documentElement.style.colorScheme = theme;
playLater.onclick = () => {
  const wanted = playLater.textContent === "Play";
  playLater.textContent = wanted ? "Pause" : "Play";
  playLater.setAttribute("aria-pressed", String(wanted));
};
onPage("#loading").classList.toggle("other-setup", !program && location.hash.length > 1);
if (picture.frames) {
  const points = Uint8Array.from(atob(picture.points), (letter) => letter.charCodeAt(0));
  const still = new Clock(picture.looks, () => {});
  onPage("#loading .mcmc-grid").classList.add(...picture.layout);
  playLater.hidden = picture.layout.includes("mcmc-timeless");
  still.show(unpack(picture.frames, points)[0], -Infinity);
  new Board(onPage("#first-picture"), picture.looks, still.scenes);
}
