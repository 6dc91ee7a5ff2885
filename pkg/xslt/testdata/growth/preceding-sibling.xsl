<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:template match="b">
    <xsl:value-of select="preceding-sibling::*[1]/@x"/>
  </xsl:template>
</xsl:stylesheet>
