"""Stands in for the Windows registry, so that no test changes a real login."""

from contextlib import nullcontext


class Registry:
    """As much of `winreg` as the Run key uses."""

    HKEY_CURRENT_USER, KEY_SET_VALUE, REG_SZ = range(3)

    def __init__(self):
        self.values = {}
        self.OpenKey = self.CreateKeyEx = lambda _root, path, *_: nullcontext(path)
        self.SetValueEx = lambda path, name, _reserved, _kind, value: self.values.update({(path, name): value})
        self.QueryValueEx = lambda *key: (self.values[self._present(key)], None)
        self.DeleteValue = lambda *key: self.values.pop(self._present(key))

    def _present(self, key):
        if key not in self.values:
            raise FileNotFoundError
        return key
