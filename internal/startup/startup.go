// Package startup shortens the start of the provider, which Terraform waits for three times in every
// plan. Importing it is all there is to do.
//
// Most of a start is the initialisation of libraries, above all Helm's, and that is over before main
// runs. Go initialises each package as soon as its imports allow, in the order of the import paths.
// This one therefore comes before the costly ones, as long as it imports little.
package startup

import (
	"crypto/ecdh"
	"crypto/rand"
	"os"
	"runtime"
	"runtime/debug"
)

// firstGCPercent puts the first garbage collection off from 4 MB to 16 MB. A process that only serves
// the schema or validates a configuration ends before that.
const firstGCPercent = 400

func init() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(firstGCPercent)
		// The first collection finds this pointer unreachable, and so ends the exception.
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
	// Terraform sets this variable to ask for mutual TLS, for which go-plugin generates a P-521 key.
	// The first key of a process takes far longer than later ones, since it builds a table for the
	// curve. Another core can do that while the libraries are initialised.
	if os.Getenv("PLUGIN_CLIENT_CERT") != "" {
		go func() { _, _ = ecdh.P521().GenerateKey(rand.Reader) }()
	}
}
