// Package browser tests `tmpolicy ui` in headless Chromium. Run it with `make test-browser`.
//
// With SCREENSHOTS set to a folder, the tests save what they see there.
package browser
