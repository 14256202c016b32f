package install

// mayWrite reports true. Windows shows a read-only file in its mode, and ignores that mark on a folder.
func mayWrite(string) bool { return true }
