package main

import (
	"context"
	"encoding/json"
	"os"
	"sync"

	awslambda "github.com/aws/aws-lambda-go/lambda"
	"github.com/spf13/cobra"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/serve/lambda"
)

func (a *app) lambdaCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lambda",
		Short: "Serve as the handler of an AWS Lambda function",
		Long: `Loads the files that S3, SQS, SNS and EventBridge events name, and sweeps on a scheduled event.
It reports the messages of an SQS batch that failed, and rolls back before its deadline.
It is run by a function's bootstrap script, and logs JSON.`,
		Example: `  exec ./orderly lambda    # in the file named bootstrap`,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if os.Getenv("AWS_LAMBDA_RUNTIME_API") == "" {
				return config.Errorf("this is not AWS Lambda, which sets AWS_LAMBDA_RUNTIME_API; elsewhere, use `orderly serve` or `orderly sync`")
			}
			a.json = true
			cfg, err := a.config()
			if err != nil {
				return err
			}
			tables, err := cfg.Select(a.table)
			if err != nil {
				return err
			}
			return a.withWorkerOf(command.Context(), cfg, func(worker *ingest.Worker) error {
				serveLambda(command.Context(), &lambda.Handler{Worker: worker, Tables: tables, Log: a.logger()})
				return nil
			})
		},
	}
	a.attemptsFlag(command)
	return command
}

// serveLambda returns after a signal, once any invocation has rolled back.
// The library's own loop never returns, so it runs in a goroutine.
func serveLambda(ctx context.Context, handler *lambda.Handler) {
	var invoking sync.Mutex
	go awslambda.StartWithOptions(func(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
		invoking.Lock()
		defer invoking.Unlock()
		return handler.Invoke(ctx, payload)
	}, awslambda.WithContext(ctx))
	<-ctx.Done()
	invoking.Lock() // waits for the current invocation, and lets no other start
}
