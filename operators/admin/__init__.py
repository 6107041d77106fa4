"""The admin site, and its pages for accounts and activity."""

from allauth.account.admin import EmailAddress
from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.contrib.auth.admin import Group  # type: ignore[attr-defined]
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView

from operators.admin import accounts, activity, blocks, domains  # noqa: F401

admin.site.site_header = admin.site.site_title = "aioq admin"
admin.site.index_title = "Overview"
admin.site.index_template = "admin/overview.html"
# The lists need the width.
admin.site.enable_nav_sidebar = False
# Passwords are typed only into the account pages, which limit guessing.
admin.site.login = secure_admin_login(require_safe(admin.site.login))  # type: ignore[method-assign]
admin.site.password_change = RedirectView.as_view(pattern_name="account_change_password")  # type: ignore[method-assign,assignment]
# Importing these from their admin modules registered them. Roles are fixed, and addresses are their owners'.
admin.site.unregister([EmailAddress, Group])
