package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/log"
	sdk "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// collector keeps what a logger emits. The SDK's own processors drop a batch that fails, and do not say which.
type collector struct {
	*sdk.SimpleProcessor
	records []sdk.Record
}

func (c *collector) OnEmit(_ context.Context, r *sdk.Record) error {
	c.records = append(c.records, r.Clone())
	return nil
}

func toOTLP(c config.Audit, records []audit.Record) error {
	// The SDK reads these, and a user's could empty an administrator's export.
	for _, entry := range os.Environ() {
		if variable, _, _ := strings.Cut(entry, "="); strings.HasPrefix(variable, "OTEL_") {
			_ = os.Unsetenv(variable) // It fails only for a name that cannot be one.
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	const path = "/v1/logs"
	exporter, err := otlploghttp.New(ctx,
		otlploghttp.WithEndpointURL(strings.TrimSuffix(strings.TrimSuffix(c.OTLPEndpoint, "/"), path)+path),
		otlploghttp.WithHeaders(c.OTLPHeaders),
		otlploghttp.WithRetry(otlploghttp.RetryConfig{Enabled: false}))
	if err != nil {
		return err
	}
	emitted := &collector{SimpleProcessor: sdk.NewSimpleProcessor(exporter)}
	provider := sdk.NewLoggerProvider(sdk.WithProcessor(emitted),
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", name))))
	for _, r := range records {
		entry, err := entryOf(r)
		if err != nil {
			return err
		}
		provider.Logger(name).Emit(ctx, entry)
	}
	err = exporter.Export(ctx, emitted.records)
	// OTLP forbids sending again what a collector has taken in part.
	if err != nil && strings.Contains(err.Error(), "partial success") {
		voice.Warn(err.Error())
		err = nil
	} else if err != nil {
		err = fmt.Errorf("the collector did not take the records: %w", err)
	}
	return errors.Join(err, provider.Shutdown(ctx))
}

func entryOf(r audit.Record) (entry log.Record, _ error) {
	line, err := json.Marshal(r)
	entry.SetTimestamp(r.Time)
	entry.SetBody(attribute.StringValue(string(line)))
	entry.SetSeverity(log.SeverityWarn)
	if r.Verdict == audit.Allowed {
		entry.SetSeverity(log.SeverityInfo)
	}
	entry.AddAttributes(
		attribute.String("log.record.uid", r.ID),
		attribute.String("user.name", r.User),
		attribute.String("host.name", r.Host),
		attribute.String("session.id", r.Session),
		attribute.String("hermes.agent", r.Agent),
		attribute.String("hermes.verdict", string(r.Verdict)),
	)
	return entry, err
}
