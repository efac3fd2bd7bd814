# A read with query parameters. It needs no account.
name: get-weather
description: Gets the temperature forecast for a place
parameters:
  latitude:
    type: number
    description: Degrees north, such as 47.37 for Zürich
    required: true
    min: -90
    max: 90
  longitude:
    type: number
    description: Degrees east
    required: true
    min: -180
    max: 180
  days:
    type: integer
    description: How many days to cover
    default: 1
    min: 1
    max: 16
execution:
  type: http
  method: GET
  url: https://api.open-meteo.com/v1/forecast
  query_params:
    latitude: '{latitude}'
    longitude: '{longitude}'
    forecast_days: '{days}'
    daily: temperature_2m_min,temperature_2m_max
error_handling:
  retry: 2
