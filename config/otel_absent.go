//go:build praxo_no_otel

package config

import "github.com/libpraxo/libpraxo/core/fault"

func (b *builder) addTracer() error {
	if isOn(b.doc.Telemetry) {
		return fault.New(fault.Unavailable, "telemetry: this build leaves out OpenTelemetry (praxo_no_otel)")
	}
	return nil
}
