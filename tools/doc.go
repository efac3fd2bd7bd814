// Package tools is the home of tooltag's standard tools, which are in its four
// subpackages: calculator, evaluation, research and orchestration.
package tools
