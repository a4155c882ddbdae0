from django.conf import settings
from django.core.files.uploadhandler import TemporaryFileUploadHandler


class BoundedUploadHandler(TemporaryFileUploadHandler):
    """Django would write an upload of any size to disk, even one sent to the sign-in page.

    This keeps nothing past the limit. The file's `size` is still true, for `check_size` to refuse.
    """

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        if start < (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0):
            super().receive_data_chunk(raw_data, start)
