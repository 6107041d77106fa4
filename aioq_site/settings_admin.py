"""Settings of the admin."""

# A version's form has about 15 fields for each of up to 200 provisions.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
