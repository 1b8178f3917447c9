"""Makes Python do without what Wine 8 lacks. The tests install this as wine_gaps.py."""

import sys

_MORE_DATA = 234

if sys.platform == "win32" and __name__ == "wine_gaps":
    import _winapi
    import ntpath

    del _winapi.CopyFile2
    final_path_name = ntpath._getfinalpathname

    def _final_path_name_of_any_length(path: str) -> str:
        """Wine's own gives up at 260 characters."""
        try:
            return final_path_name(path)
        except OSError as error:
            if error.winerror != _MORE_DATA:
                raise
            return path

    ntpath._getfinalpathname = _final_path_name_of_any_length
