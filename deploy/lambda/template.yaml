# A SAM template: a function that loads what the queue names, and sweeps every hour.
Transform: AWS::Serverless-2016-10-31

Parameters:
  QueueArn: {Type: String, Description: The queue that gets the bucket's events.}
  DatabaseSecret: {Type: String, Description: The name of a secret in Secrets Manager whose value is the database's URL.}

Resources:
  Orderly:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: .
      Runtime: provided.al2023
      Handler: bootstrap
      Architectures: [arm64]
      MemorySize: 2048
      Timeout: 600
      Environment:
        Variables:
          DATABASE_URL: {"Fn::Sub": "{{resolve:secretsmanager:${DatabaseSecret}}}"}
      Policies:
        - S3ReadPolicy: {BucketName: exports}
      Events:
        Uploads:
          Type: SQS
          Properties:
            Queue: {Ref: QueueArn}
            # Without this, Lambda deletes the messages that failed too.
            FunctionResponseTypes: [ReportBatchItemFailures]
            # Loads into one table take turns, so more would only hold connections.
            ScalingConfig: {MaximumConcurrency: 2}
        Sweep:
          Type: Schedule
          Properties: {Schedule: rate(1 hour)}
