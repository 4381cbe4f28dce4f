// The three cards that a live server, a recorded run and a step of a sweep all have, and the reader's choices in them.
//
// They show a scene: `stats` from `withLoads`, the `period` of those figures in words, and a `past` to chart, or null.
"use strict";

class Overview {
  #scene = null;
  #shard = null;
  #onChoice;

  /** `onChoice` is called when `shard` or `extent` has changed. */
  constructor(onChoice = () => {}) {
    this.#onChoice = onChoice;
    listenToTiles(shard => this.#select(shard));
    byId("all-shards").addEventListener("click", () => {
      byId("tiles").children[this.#shard].focus({preventScroll: true}); // The button is about to vanish.
      this.#select(null);
    });
    byId("show-more").addEventListener("change", () => this.#select(this.#shard));
    addEventListener("resize", () => this.#draw());
  }

  /** The chosen shard, or null for all. */
  get shard() {
    return this.#shard;
  }

  get extent() {
    return byId("show-more").checked ? atLength : briefly;
  }

  show(scene) {
    this.#scene = scene;
    if (this.#shard >= scene.stats.shards.length) this.#shard = null; // A server can restart with fewer shards.
    this.#draw();
  }

  #select(shard) {
    this.#shard = shard;
    this.#draw();
    this.#onChoice();
  }

  #draw() {
    if (!this.#scene) return;
    for (const id of ["room", "shards", "details"]) byId(id).hidden = false;
    showRoom(this.#scene);
    showShards(this.#scene, this.#shard);
    showDetails(this.#scene, this.#shard, this.extent);
  }
}
