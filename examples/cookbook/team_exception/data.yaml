config:
  exceptions: {payments: "2027-03-01"}
