// Adds a copy button to each command. Every page is complete without it.
if (navigator.clipboard) {
  const words = document.currentScript.dataset;
  for (const block of document.querySelectorAll(".copy")) {
    const button = Object.assign(document.createElement("button"), {
      type: "button",
      className: "quiet small",
      textContent: words.copy,
      ariaLive: "polite",
    });
    button.addEventListener("click", async () => {
      const text = block.querySelector("code").textContent;
      button.textContent = await navigator.clipboard.writeText(text).then(() => words.copied, () => words.refused);
      setTimeout(() => (button.textContent = words.copy), 2000);
    });
    block.append(button);
  }
}
