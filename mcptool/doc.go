// Package mcptool connects a registry to the Model Context Protocol, in both directions.
//
// [ServeStdio] and [Handler] serve a registry's tools, and [AddTools] adds them to a server made with the official
// SDK. [Connect] imports the tools of any server. Either way a call takes the registry's whole path, so its checks,
// repairs and policies apply.
package mcptool
