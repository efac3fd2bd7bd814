// Package interop tests and measures mcptool against other implementations of the Model Context Protocol.
//
// It has only tests. Most need Node 26 on PATH and "npm ci" run in this folder, and are skipped without them.
package interop
