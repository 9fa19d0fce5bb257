//go:build !praxo_no_otel

package config

import "github.com/libpraxo/libpraxo/adapters/otel"

func (b *builder) addTracer() error {
	if !isOn(b.doc.Telemetry) {
		return nil
	}
	var settings otel.Config
	if err := decodeSwitch(b.doc.Telemetry, &settings); err != nil || settings.Off(b.env) {
		return err
	}
	tracer, err := otel.New(settings, b.env)
	if err != nil {
		return err
	}
	b.config.Tracer = tracer
	b.onClose(tracer.Close)
	return nil
}
