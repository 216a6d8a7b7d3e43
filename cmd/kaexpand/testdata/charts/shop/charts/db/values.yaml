size: 1
exported: {port: 5432}
