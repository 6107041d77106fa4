from django.urls import include, path

from aioq_site.contact import views as contact
from aioq_site.content import views as content
from aioq_site.http.api_reference import api_reference
from aioq_site.people import views as people

urlpatterns = [
    # Before evaluation's, where /registry/{certId} would take the feed's address.
    path("", include("registry.urls")),
    path("", include("evaluation.urls")),
    path("", include("itembank.urls")),
    path("", include("operators.urls")),
    *(path(name, content.text_page, {"name": name}, name=name) for name in ("about", "terms", "privacy")),
    path("logo", content.logo, name="logo"),
    path("contact", contact.contact, name="contact"),
    path("contact/sent", contact.sent, name="contact-sent"),
    path("me/data", people.data, name="own-data"),
    path("me/data/download", people.download, name="download-data"),
    path("me/data/close", people.close, name="close-account"),
    path("api/docs", api_reference, name="api-docs"),
]
