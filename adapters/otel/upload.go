package otel

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// maxDrained is how much of a reply is read so that its connection can be used again.
const maxDrained = 64 << 10

// uploader is the otlptrace.Client for OTLP/HTTP. OpenTelemetry's own, otlptracehttp, links all of gRPC.
type uploader struct {
	client *http.Client
	to     destination
}

func (uploader) Start(context.Context) error { return nil }
func (uploader) Stop(context.Context) error  { return nil }

// UploadTraces tries until the collector takes or refuses the spans, or the export's time is up.
func (u uploader) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	// TracesData has the encoding of ExportTraceServiceRequest, whose package imports gRPC too.
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, u.post(ctx, body) },
		backoff.WithMaxElapsedTime(exportTimeout))
	return err
}

// post sends one request. Its error tells backoff.Retry whether and when OTLP allows another.
func (u uploader) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.to.url, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header.Set("User-Agent", scopeName+"/"+wire.Version)
	for name, value := range u.to.headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	response, err := u.client.Do(request)
	if err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxDrained)
	_ = response.Body.Close()

	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if wait := provider.HeaderWait(response.Header); wait >= time.Second { // less would be a busy loop
			return &backoff.RetryAfterError{Duration: wait}
		}
		return errors.New(response.Status)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return backoff.Permanent(errors.New(response.Status))
	}
	return nil
}
