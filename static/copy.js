// Adds a copy button to each command. Every page is complete without it.
if (navigator.clipboard) {
  for (const block of document.querySelectorAll(".copy")) {
    const button = Object.assign(document.createElement("button"), {
      type: "button",
      className: "quiet small",
      textContent: "Copy",
      ariaLive: "polite",
    });
    button.addEventListener("click", async () => {
      const text = block.querySelector("code").textContent;
      button.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed");
      setTimeout(() => (button.textContent = "Copy"), 2000);
    });
    block.append(button);
  }
}
