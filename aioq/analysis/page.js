const [filters, provision, wanted, count] = ["filters", "provision", "status", "count"].map(id => document.getElementById(id));
const items = document.querySelectorAll("article");

function filter() {
  let shown = 0;
  for (const item of items) {
    const inProvision = !provision.value || item.dataset.provision === provision.value;
    const hasStatus = !wanted.value || item.dataset.status.split(",").includes(wanted.value);
    item.hidden = !(inProvision && hasStatus);
    shown += !item.hidden;
  }
  count.textContent = `${shown} of ${items.length} items`;
}

filters.hidden = false;
filters.addEventListener("change", filter);
// A browser restores the choices after this script has run.
addEventListener("pageshow", filter);
